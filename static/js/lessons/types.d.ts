// The Python side is in app/nablab/lessons/lesson.py and app/nablab/workspace/commands/teaching.py.

interface Scene {
  kind: "symptom" | "try" | "fix";
  button: string;
  at: number | null;
  steps: number;
  show: string;
  threshold: number;
}

interface Lesson {
  title: string;
  topic: string;
  about: string;
  question: string;
  choices: string[];
  correct: number;
  further: string[];
  scenes: Scene[];
}

/** What a lesson says of the run on screen. */
interface SceneReading {
  link: string;
  step: number;
  values: Record<string, string>;
  figure: { label: string; value: string };
  text: string;
  unmet: string[];
  altered: boolean;
  closing: string[];
}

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
