// What marks.js reads of a figure.

type PlotArea = { x: number; y: number; width: number; height: number };

interface PlotTrace {
  type: string;
  x: ArrayLike<number | null>;
  y: ArrayLike<number | null>;
  yaxis?: string;
  mode?: string;
  opacity?: number;
  width?: number;
  cliponaxis?: boolean;
  fill?: string;
  fillcolor?: string;
  text?: string[];
  textposition?: string | string[];
  textfont?: { color?: string | string[] };
  line?: { color?: string; width?: number; dash?: string; shape?: string };
  marker?: { color?: string | string[]; size?: number | number[]; opacity?: number; line?: PlotTrace["line"] };
}

interface DrawnLayout {
  width: number;
  height: number;
  font: { family: string; size: number; color: string };
  xaxis: DrawnAxis;
  yaxis: DrawnAxis;
  yaxis2?: DrawnAxis;
}

type DrawnAxis = { type?: string; range?: number[]; autorange?: boolean; scaleanchor?: string; domain?: number[] };
