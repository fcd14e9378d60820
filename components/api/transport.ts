import { BASE_PATH } from '../url/base-path';

export interface ApiRequest {
  /** From `/api/v1` on, with its query and without the base path. */
  path: string;
  method?: 'GET' | 'POST' | 'DELETE';
  headers?: Record<string, string>;
  body?: string | FormData;
  signal?: AbortSignal;
  /** Called with the bytes sent so far. A transport that cannot tell never calls it. */
  onUploadProgress?: (bytes: number) => void;
}

/** The one way to the server, for calls, uploads and the event stream. The response's body may stream. */
export type Transport = (request: ApiRequest) => Promise<Response>;

/** Fetch cannot report an upload's progress. */
const upload: Transport = ({ path, method = 'POST', headers = {}, body, signal, onUploadProgress }) =>
  new Promise((resolve, reject) => {
    const request = new XMLHttpRequest();
    request.open(method, BASE_PATH + path);
    for (const [name, value] of Object.entries(headers)) request.setRequestHeader(name, value);
    request.upload.onprogress = ({ loaded }) => onUploadProgress?.(loaded);
    request.onload = () =>
      resolve(
        new Response(request.responseText || null, {
          status: request.status,
          headers: { 'content-type': request.getResponseHeader('content-type') ?? '' },
        }),
      );
    request.onerror = request.onabort = () => reject(new Error('The upload was interrupted.'));
    signal?.addEventListener('abort', () => request.abort());
    request.send(body);
  });

export const directTransport: Transport = (request) => {
  const { path, onUploadProgress, ...init } = request;
  return onUploadProgress ? upload(request) : fetch(BASE_PATH + path, init);
};
