// What app/nablab/bench/views/backprop.py sends. A number that has overflowed arrives as null.

/** Layer, unit and input, counted from 1. Input 0 is the bias. */
type WeightPlace = [number, number, number];

interface Wire {
  name: string;
  value: number;
  gradient: number;
  node: string;
  rule: string;
  sources: string[];
  paths: { via: string; slope: number; rule: string }[];
  elsewhere: string;
  weight: WeightPlace | null;
}

interface Trace {
  example: number;
  label: number;
  weight: WeightPlace;
  fan_in: number;
  inputs: string[];
  scaled_target: boolean;
  whole: boolean;
  columns: Wire[][];
  given: Record<string, number>;
  logits: NumberArray;
  chances: NumberArray;
  nudge: {
    size: number;
    weight: number;
    sum: number | null;
    output: number | null;
    loss: number;
    one_sided: number;
    central: number;
  };
  update: {
    examples: number;
    given: Record<string, number>;
    lines: { name: string; rule: string; value: number }[];
  };
  updated: Record<string, number>;
}

/** One number to work out: a wire's value, its gradient, or its value after the update. */
interface Move {
  phase: "Forward" | "Loss" | "Backward" | "Update";
  wire: Wire;
  symbol: string;
  value: number;
  /** The wires that it is worked out from. */
  uses: string[];
}
