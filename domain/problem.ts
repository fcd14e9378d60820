/** A failure that the user can act on. It becomes an RFC 9457 document over HTTP and one line in a terminal. */
export class Problem extends Error {
  constructor(
    readonly status: number,
    readonly title: string,
    detail: string,
    readonly extensions: Pick<ProblemDocument, 'parameter' | 'suggestions' | 'retryAfter'> = {},
  ) {
    super(detail);
  }

  toDocument(): ProblemDocument {
    return { type: 'about:blank', title: this.title, status: this.status, detail: this.message, ...this.extensions };
  }
}

export interface ProblemDocument {
  type: string;
  title: string;
  status: number;
  detail: string;
  parameter?: string;
  /** Values of `parameter` that would work. */
  suggestions?: string[];
  /** Seconds to wait before asking again. */
  retryAfter?: number;
}

export const badParameter = (parameter: string, detail: string, suggestions?: string[]) =>
  new Problem(400, 'Bad parameter', `${parameter}: ${detail}`, { parameter, suggestions });

export const badSetting = (detail: string) => new Problem(400, 'Bad setting', detail);

export const messageOf = (error: unknown) => (error instanceof Error ? error.message : String(error));
