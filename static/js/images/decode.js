/** The browser decodes picture files for Python, in a worker. The engine's `data/images/browser.py` calls this. */

const MOST_PIXELS = 60_000_000; // Python must hold several copies of a picture

/**
 * Decode a picture as Pillow does: the right way up, and without its colour profile.
 * @param {{toJs(): Uint8Array<ArrayBuffer>}} content Python's bytes
 * @param {number} draftSide if it is not 0, the picture is halved up to three times, but to no less than this
 * @returns its full size and its RGBA pixels, which are absent if they are too many; or nothing if it is damaged
 */
export async function decode(content, draftSide) {
  const file = new Blob([content.toJs()]);
  const bitmap = await createImageBitmap(file, { colorSpaceConversion: "none" }).catch(() => null);
  if (!bitmap) return undefined;
  try {
    const { width, height } = bitmap;
    const scale = (draftSide && [8, 4, 2].find((each) => Math.min(width, height) >= each * draftSide)) || 1;
    const [columns, rows] = [Math.ceil(width / scale), Math.ceil(height / scale)];
    if (columns * rows > MOST_PIXELS) return { width, height, columns, pixels: undefined };
    const canvas = new OffscreenCanvas(columns, rows);
    const context = /** @type {OffscreenCanvasRenderingContext2D} */ (
      canvas.getContext("2d", { willReadFrequently: true })
    );
    context.imageSmoothingQuality = "high";
    context.drawImage(bitmap, 0, 0, columns, rows);
    return { width, height, columns, pixels: context.getImageData(0, 0, columns, rows).data };
  } finally {
    bitmap.close();
  }
}
