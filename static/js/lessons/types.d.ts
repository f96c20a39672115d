/** The learner's place in a lesson. */
interface Place {
  name: string;
  lesson: Lesson;
  /** Tells one playing of a lesson from the next. */
  startedAt: number;
  phase: "predict" | "run" | "paused" | "reveal" | "astray" | "answer";
  /** Which scene. */
  position: number;
  choice: number | null;
  /** Of the scenes so far. */
  readings: SceneReading[];
  /** Whether to reveal without waiting to be asked, even when presenting. */
  isEager?: boolean;
  /** Why the run on screen is of no use to the lesson. */
  trouble?: string;
}

/** The run on screen may also be another one, or have changed since it was read. */
type ShownPhase = Place["phase"] | "away" | "changed";
