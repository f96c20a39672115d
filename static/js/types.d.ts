// The page's own types. Those of messages and frames are generated, in protocol.d.ts.

/** How the page reaches its workspace. main.js chooses the one that is used. */
interface Transport {
  /** Connect, and connect again whenever the connection is lost. */
  open(listener: TransportListener): void;
  isOpen(): boolean;
  /** Send a message as JSON. The transport must be open. */
  send(text: string): void;
  /** `content` is the file for an operation that takes one. It rejects with a `Refusal`. */
  file(
    name: keyof FileOperations,
    fields: object,
    content?: Blob | null,
    options?: FileOptions,
  ): Promise<FileOperations[keyof FileOperations]["result"]>;
  /** Get data that does not depend on the workspace. It rejects with a `Refusal`. */
  resource<Name extends keyof Resources>(name: Name): Promise<Resources[Name]>;
  /** The address of the page for another class. */
  roomAddress(name: string): string;
}

interface TransportListener {
  opened(): void;
  received(frame: ArrayBuffer): void;
  closed(): void;
  /** The reason is empty if none is known. */
  turnedAway(reason: string): void;
}

interface FileOptions {
  progress?: (share: number) => void;
  signal?: AbortSignal;
}

/** A message's fields may be left out if none of them is required. */
type FieldsArgument<Fields> = Record<never, never> extends Fields ? [fields?: Fields] : [fields: Fields];
/** tsc allows extra keys in what a callback returns. This type forbids them. */
type Exactly<Given, Fields> = Given & { [Key in Exclude<keyof Given, keyof Fields>]: never };

type Part = { [Kind in keyof Parts]: Parts[Kind] & { kind: Kind } }[keyof Parts];
type SettingKey = keyof Settings;
/** The data settings, without their prefix. */
type DataChoices = { [Key in SettingKey as Key extends `data.${infer Name}` ? Name : never]?: Settings[Key] };

/** What each event gives to its listeners. */
interface Events extends Pick<Parts, "view" | "room"> {
  refused: Error;
  linkRefused: { link: string; error: unknown };
  runDropped: File;
  picturesDecoded: { done: number; total: number };
}
type EventName =
  | keyof Events
  | keyof Parts
  | ("run" | "picked" | "theme" | "connection" | "held" | "guide" | "exercise" | "gallery" | "panels" | "timeAxis");
type EventDetail<Name> = Name extends keyof Events ? Events[Name] : unknown;

/** A cell has only its settings until all of its seeds are trained. */
type SweepCell = PlannedCell & Partial<Cell>;

type LoggedRun = RunOutline & RunLog;

/** The outline, completed with the logs and the archive, which are sent apart from it. */
interface FullOutline extends Outline {
  runs: LoggedRun[];
  flags: Flag[];
  archive: RestorableRun[];
}

/** A table for a CSV file. An empty cell is null or undefined, and a number that is not finite has overflowed. */
type Rows = (string | number | null | undefined)[][];

// What a chart gives to Plotly. Only the keys that the page itself reads are spelled out.
type PlotStyle = Record<string, unknown>;
type PlotAxis = PlotStyle & { title?: string; type?: string; range?: number[] };
type PlotLayout = PlotStyle & { xaxis?: PlotAxis; yaxis?: PlotAxis; margin?: PlotStyle };
type PlotLine = PlotStyle & { x: number[]; y: (number | null)[]; name: string; line: PlotStyle };

/** Row i is at steps[i], and its values are columns[0][i], columns[1][i] and so on. */
interface Curve {
  steps: number[];
  columns: number[][];
}
