/** The learner's place in a lesson. */
interface Place {
  name: string;
  lesson: Lesson;
  /** This time tells one attempt at a lesson from the next. */
  startedAt: number;
  phase: "predict" | "run" | "paused" | "reveal" | "mismatch" | "answer";
  /** The index of the scene. */
  position: number;
  choice: number | null;
  /** What was measured in each scene so far. */
  readings: SceneReading[];
  /** A skipped scene is revealed at once, even in Present mode. */
  wasSkipped?: boolean;
  /** It says why the lesson cannot use the run on screen. */
  problem?: string;
}

/** The run on screen may also be another one, or have changed since it was read. */
type ShownPhase = Place["phase"] | "away" | "changed";
