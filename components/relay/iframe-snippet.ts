/** `url` is percent-encoded, so the ampersand is all that HTML could misread. */
export const iframeSnippet = (url: string) =>
  `<iframe src="${url.replaceAll('&', '&amp;')}" title="Rolecall" width="100%" height="480" style="border: 0" allow="clipboard-write"></iframe>`;
