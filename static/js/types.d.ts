// What the server sends. The Python side is in app/nablab/workspace/outline.py and logs.py.

type NumberArray = (
  | Float64Array
  | Float32Array
  | Int32Array
  | Uint32Array
  | Uint16Array
  | Uint8Array
  | Int8Array
) & {
  shape: number[];
};
// biome-ignore lint/suspicious/noExplicitAny: a setting's or a message's type is known only from its name
type Json = any;
type Status = "running" | "stopped_early" | "diverged";

interface Flag {
  step: number;
  label: string;
}

/** What the curves measure from a step on, once `applied` changes have been made. */
interface Stretch {
  step: number;
  applied: number;
  loss: string;
  hidden: Pick<LayerOutline, "activation" | "stuck">[];
}

interface RunLog {
  link: string;
  flags: Flag[];
  stretches: Stretch[];
}

interface ShelvedRun {
  id: number;
  name: string;
  furthest: number;
}

interface RunLabel extends RunLog {
  id: number;
  name: string;
  shown: boolean;
  charted: boolean;
  wanted: boolean;
  steered: boolean;
  linked: boolean;
  seed_of: number | null;
  previous: number | null;
  exercise: { lesson: string | null; number: number; fault: string | null } | null;
  comparable: boolean;
  differences: Record<string, Json>;
}

interface LayerOutline {
  units: number;
  conv: boolean;
  parameters: number;
  activation: string;
  stuck: "dead" | "saturated" | null;
}

interface DataOutline {
  kind: "plane" | "table" | "images";
  drawable: boolean;
  task: "binary" | "multiclass" | "regression";
  classes: string[];
  columns: string[];
  target: string;
  shape: number[];
  rows: { train: number; validation: number; test: number };
  watched_rows: number;
  held_out: boolean;
  notes: string[];
}

interface Outline {
  active: number;
  runs: RunLabel[];
  settings: Record<string, Json>;
  flags: Flag[];
  shelf: ShelvedRun[];
  applied: number;
  data: DataOutline;
  layers: LayerOutline[];
  parameters: number;
  loss: string;
  chance: number;
}

interface Clock {
  step: number;
  epoch: number;
  furthest: number;
  drawn_at: number;
  status: Status;
  divergence: { step: number; layer: number; quantity: string } | null;
  playing: boolean;
  speed: number | "max";
  until: number | null;
  replay: { step: number; goal: number } | null;
  places: Record<number, { step: number; furthest: number; status: Status }>;
}

/** Row i is at steps[i], and its values are columns[0][i], columns[1][i] and so on. */
interface Curve {
  steps: number[];
  columns: number[][];
}

/** A number is null where it has overflowed. */
interface Readings {
  step: number;
  train: { loss: number | null; accuracy: number | null };
  validation: { loss: number | null; accuracy: number | null };
  best: { step: number; loss: number } | null;
  rate: number;
  layers: {
    units: number;
    grad_norm: number | null;
    update_ratio: number | null;
    dead: number;
    saturated: number;
  }[];
}

interface Picture {
  step: number;
  side: number;
  levels: NumberArray;
  low: number;
  high: number;
}

interface Points {
  axes: number[];
  ranges: [number, number][];
  targets: [number, number];
  train: { at: NumberArray; y: NumberArray };
  validation: { at: NumberArray; y: NumberArray };
}
