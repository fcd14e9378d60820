import { messageOf } from '@/domain/problem';
import {
  type FrameMessage,
  type HostMessage,
  mayRelay,
  pickHeaders,
  RELAY_FRAME_NAME,
  REQUEST_HEADERS,
  RESPONSE_HEADERS,
  type RelayedRequest,
  type Theme,
} from '@/domain/relay';

export interface HostOptions {
  /** The page to show, as its full address. */
  url: string;
  /** Calls Rolecall's API with the user's credentials. `path` starts with /api/v1/. */
  fetch(path: string, init: RequestInit): Promise<Response>;
  theme?: Theme;
  onReady?(): void;
  /** The page has not spoken in time. A browser tells a host nothing else about a frame that it blocked. */
  onSilence?(): void;
}

// Long enough for a first load over a slow link. A page that speaks later is still served.
const SILENCE_MS = 8000;
// Room for a menu to open above a short answer.
const MIN_HEIGHT = '480px';

/** Adds a frame with a Rolecall page to `container`, keeps it as tall as its content, and relays its API calls. */
export function embedRolecall(container: HTMLElement, options: HostOptions) {
  const url = new URL(options.url);
  let { theme } = options;
  url.searchParams.set('embed', '1');
  if (theme) url.searchParams.set('theme', theme);

  const frame = Object.assign(document.createElement('iframe'), {
    name: RELAY_FRAME_NAME,
    title: 'Rolecall',
    allow: 'clipboard-write',
    src: url.href,
  });
  Object.assign(frame.style, { display: 'block', width: '100%', minHeight: MIN_HEIGHT, border: '0' });

  const calls = new Map<string, AbortController>();
  const silence = setTimeout(() => options.onSilence?.(), SILENCE_MS);
  const post = (message: HostMessage) => frame.contentWindow?.postMessage(message, url.origin);
  const postTheme = () => theme && post({ type: 'rolecall:theme', theme });
  const abortAll = () => {
    for (const call of calls.values()) call.abort();
  };

  async function relay(id: string, { method, path, headers, body }: RelayedRequest) {
    const call = new AbortController();
    calls.set(id, call);
    try {
      if (!mayRelay({ method, path })) throw new Error('Only calls to Rolecall’s API are relayed.');
      const allowed = pickHeaders(new Headers(headers), REQUEST_HEADERS);
      const response = await options.fetch(path, { method, headers: allowed, body, signal: call.signal });
      const { status } = response;
      post({ type: 'rolecall:response', id, status, headers: pickHeaders(response.headers, RESPONSE_HEADERS) });
      const reader = response.body?.getReader();
      for (let read = await reader?.read(); read?.value; read = await reader?.read())
        post({ type: 'rolecall:chunk', id, bytes: read.value });
      post({ type: 'rolecall:end', id });
    } catch (error) {
      if (!call.signal.aborted) post({ type: 'rolecall:error', id, message: messageOf(error) });
    } finally {
      calls.delete(id);
    }
  }

  function receive({ source, origin, data: message }: MessageEvent<FrameMessage | null>) {
    if (source !== frame.contentWindow || origin !== url.origin) return;
    switch (message?.type) {
      case 'rolecall:ready':
        // A new document in the frame: the streams of the one before it have no reader left.
        abortAll();
        clearTimeout(silence);
        post({ type: 'rolecall:hello' });
        postTheme();
        options.onReady?.();
        break;
      case 'rolecall:height':
        frame.style.height = `${Number(message.height)}px`;
        break;
      case 'rolecall:request':
        void relay(message.id, message);
        break;
      case 'rolecall:abort':
        calls.get(message.id)?.abort();
    }
  }

  window.addEventListener('message', receive);
  container.append(frame);

  return {
    setTheme(next: Theme) {
      theme = next;
      postTheme();
    },
    remove() {
      window.removeEventListener('message', receive);
      clearTimeout(silence);
      abortAll();
      frame.remove();
    },
  };
}
