// The Python sides are in the engine's data/report.py and data/summary.py.

interface FileColumn {
  name: string;
  kind: "number" | "category" | "date" | "ignored";
  missing: number;
  reason: string | null;
  /** Null unless it is a category with NA among its cells. */
  na_is_label: boolean | null;
  first: string[];
}

interface FileReport {
  rows: number;
  task: DataOutline["task"];
  target: string;
  classes: Record<string, number> | null;
  columns: FileColumn[];
  skipped: { line: number; reason: string }[];
  skipped_count: number;
  notes: string[];
  settings: Record<string, Json>;
  sheets: string[];
  images: { height: number; width: number; channels: number } | null;
  pictures: string | null;
}

interface ColumnSummary {
  name: string;
  kind: "number" | "category" | "date";
  missing: number;
  counts: number[];
  low: Json;
  high: Json;
  mean: number;
  spread: number;
  labels: string[];
  distinct: number;
}

interface DataSummary {
  rows: number;
  task: DataOutline["task"];
  target: string;
  classes: string[];
  splits: Record<string, number>;
  balance: Record<string, number[]>;
  column_count: number;
  columns: ColumnSummary[];
  correlations: { names: string[]; r: (number | null)[][]; rows: number; left_off: number } | null;
  notes: string[];
}
