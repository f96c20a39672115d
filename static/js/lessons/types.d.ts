// The Python side is in app/nablab/lessons/lesson.py and app/nablab/bench/commands/teaching.py.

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
  values: Record<string, string>;
  figure: { label: string; value: string };
  text: string;
  unmet: string[];
  altered: boolean;
  closing: string[];
}
