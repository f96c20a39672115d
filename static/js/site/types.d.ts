// These types are for the browser edition. Only the parts of Pyodide that it uses are spelled out.

type Bytes = Uint8Array<ArrayBuffer>;

interface FileSystemOfPython {
  mkdirTree(path: string): void;
  readdir(path: string): string[];
  stat(path: string): { mode: number; size: number; mtime: Date };
  isDir(mode: number): boolean;
  readFile(path: string): Bytes;
  writeFile(path: string, content: Bytes, options?: { canOwn: boolean }): void;
  utime(path: string, accessed: number, modified: number): void;
  unlink(path: string): void;
  rmdir(path: string): void;
  analyzePath(path: string): { exists: boolean; object: { stream_ops: object } };
  ErrnoError: new (code: number) => Error;
}

/** Python's `bytes`, seen from JavaScript. */
interface PythonBytes {
  toJs(): Bytes;
  destroy(): void;
}

/** This is `nablab.site.worker`. */
interface WorkerModule {
  BrowserConnection(name: string, pool: object): BrowserConnection;
  make_call(call: Bytes, decode: unknown, progress: unknown): Promise<PythonBytes>;
}

interface BrowserConnection {
  receive(text: string): void;
  receive_file(id: number, name: string, fields: string, content: Bytes): void;
  poll(): PythonBytes;
  wait: number | undefined;
  helpers: { settle(id: number, answer: Bytes | string): void };
}

/** Everything that a worker needs to start Python. The addresses in `onUse` are absolute. */
interface PythonFiles {
  bundles: Blob[];
  onUse: Site["onUse"];
}

type OnFetch = (state: "started" | "done" | "failed", size: number) => void;

/** A file or folder of the storage that is new, changed, used again or (with no time) deleted. */
interface StorageChange {
  path: string;
  time?: number;
  size?: number;
  isFolder?: boolean;
  content?: Bytes;
}

type ToWorkspace =
  | { kind: "start"; site: Site; base: string; workspace: string; keeps: boolean }
  | { kind: "text"; text: string }
  | { kind: "file"; id: number; name: string; fields: string; content: Bytes };

type FromWorkspace =
  | { kind: "frame"; frame: ArrayBuffer }
  | { kind: "progress"; words: string; share?: number }
  | ({ kind: "decoded" } & Events["picturesDecoded"])
  | { kind: "warning" | "stopped"; words: string };

/** The builder writes this at the top of the service worker. */
declare const BUILD: { version: string; addresses: string[] };

interface Transport {
  /** If the workspace has to be downloaded, this resolves once it runs. Other large downloads wait for it. */
  ready?: Promise<void>;
}
