/** Additions to the browser's types of December 2023. A newer feature is optional here, so tsc asks for a fallback. */

interface HTMLElement {
  readonly currentCSSZoom?: number;
  /** Only documents have null here. */
  textContent: string;
}
