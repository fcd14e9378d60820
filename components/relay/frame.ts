import { Problem } from '@/domain/problem';
import type { FrameMessage, HostMessage } from '@/domain/relay';
import type { ApiRequest } from '../api/transport';
import { setQuery } from '../url/use-url';

interface Call {
  respond(response: Response): void;
  fail(error: unknown): void;
  body: ReadableStream<Uint8Array>;
  controller: ReadableStreamDefaultController<Uint8Array>;
}

const HELLO_TIMEOUT_MS = 10_000;
// Long tables draw only the rows within the window, so past this height the frame scrolls.
const MAX_HEIGHT = 4000;
const BODILESS_STATUSES = [204, 205, 304];

/** A framed page's end of the relay. It heeds only its parent window, and only from one of `allowedOrigins`. */
export class HostConnection {
  readonly #calls = new Map<string, Call>();
  /** A reloaded frame must not take the late replies to the page before it for its own. */
  readonly #idPrefix = Math.random().toString(36).slice(2);
  #lastId = 0;
  #hostOrigin: string | undefined;
  #onHello = () => {};
  readonly #hello = new Promise<void>((resolve) => {
    this.#onHello = resolve;
  });

  constructor(allowedOrigins: readonly string[]) {
    window.addEventListener('message', ({ source, origin, data }: MessageEvent<HostMessage | null>) => {
      if (source === window.parent && allowedOrigins.includes(origin) && data?.type) this.#receive(data, origin);
    });
    // Only a permitted origin can be the parent, and these two messages hold no data.
    const announce = (message: FrameMessage) => window.parent.postMessage(message, '*');
    announce({ type: 'rolecall:ready' });
    new ResizeObserver(() => {
      const height = Math.ceil(document.documentElement.getBoundingClientRect().height);
      announce({ type: 'rolecall:height', height: Math.min(height, MAX_HEIGHT) });
    }).observe(document.documentElement);
  }

  async relay({ path, method = 'GET', headers = {}, body, signal }: ApiRequest): Promise<Response> {
    if (body instanceof FormData) throw new Error('Files cannot be uploaded from an embedded page.');
    await this.#greeted();
    signal?.throwIfAborted();
    const id = `${this.#idPrefix}-${++this.#lastId}`;
    const abort = (reason: unknown) => {
      if (this.#calls.has(id)) this.#post({ type: 'rolecall:abort', id });
      this.#fail(id, reason);
    };
    signal?.addEventListener('abort', () => abort(signal.reason), { once: true });
    return new Promise((respond, fail) => {
      let controller!: Call['controller'];
      const stream = new ReadableStream<Uint8Array>({
        start(started) {
          controller = started;
        },
        cancel: abort,
      });
      this.#calls.set(id, { respond, fail, body: stream, controller });
      this.#post({ type: 'rolecall:request', id, method, path, headers, body });
    });
  }

  #greeted() {
    return new Promise<void>((resolve, reject) => {
      const silent = new Problem(503, 'No relay', 'The page around this frame does not answer. Use “Open in full”.');
      const timeout = setTimeout(reject, HELLO_TIMEOUT_MS, silent);
      void this.#hello.then(resolve).then(() => clearTimeout(timeout));
    });
  }

  #post(message: FrameMessage) {
    if (this.#hostOrigin) window.parent.postMessage(message, this.#hostOrigin);
  }

  #fail(id: string, error: unknown) {
    const call = this.#calls.get(id);
    this.#calls.delete(id);
    call?.fail(error);
    call?.controller.error(error);
  }

  #receive(message: HostMessage, origin: string) {
    const call = 'id' in message ? this.#calls.get(message.id) : undefined;
    switch (message.type) {
      case 'rolecall:hello':
        this.#hostOrigin = origin;
        this.#onHello();
        break;
      case 'rolecall:theme':
        setQuery({ theme: message.theme }, { replace: true });
        break;
      case 'rolecall:response': {
        const { status, headers } = message;
        call?.respond(new Response(BODILESS_STATUSES.includes(status) ? null : call.body, { status, headers }));
        break;
      }
      case 'rolecall:chunk':
        call?.controller.enqueue(message.bytes);
        break;
      case 'rolecall:end':
        call?.controller.close();
        this.#calls.delete(message.id);
        break;
      case 'rolecall:error':
        this.#fail(message.id, new Error(message.message));
    }
  }
}
