/** A message from app/nablab/notebook/widget.py. Its content is a frame, a file or JSON, or else empty. */
interface FromKernel {
  kind: "frame" | "reply" | "refused" | "cell" | "closed";
  content: ArrayBuffer;
  id?: number;
  reason?: string;
  is_running?: boolean;
  sizes?: Record<string, number>;
}

/** The part of anywidget's model that the widget uses. */
interface WidgetModel {
  get(name: "height" | "edition"): string;
  on(event: "msg:custom", hear: (message: FromKernel & { viewer: string }, buffers: DataView[]) => void): void;
  off(event: "msg:custom", hear: (message: FromKernel & { viewer: string }, buffers: DataView[]) => void): void;
  send(message: object, callbacks?: undefined, buffers?: ArrayBuffer[]): void;
}
