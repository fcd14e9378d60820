import { Scope } from './scope';

const NOTHING = new Scope();
/** Copying ten thousand namespaces takes milliseconds, so it happens once for this many that are edited. */
const MOST_RECENT = 64;

/** An immutable map from namespace to Scope, which shares its bulk with the table that it was derived from. */
export class ScopeTable {
  private constructor(
    private readonly settled: ReadonlyMap<string, Scope>,
    /** Overrides `settled`, with an empty Scope where a namespace has gone. */
    private readonly recent: ReadonlyMap<string, Scope>,
  ) {}

  static readonly empty = new ScopeTable(new Map(), new Map());

  get(namespace: string): Scope {
    return this.recent.get(namespace) ?? this.settled.get(namespace) ?? NOTHING;
  }

  has(namespace: string): boolean {
    return this.get(namespace) !== NOTHING;
  }

  keys(): string[] {
    const unedited = [...this.settled.keys()].filter((namespace) => !this.recent.has(namespace));
    return [...unedited, ...[...this.recent.keys()].filter((namespace) => this.has(namespace))];
  }

  with(scopes: Iterable<readonly [string, Scope]>): ScopeTable {
    const recent = new Map(this.recent);
    for (const [namespace, scope] of scopes) recent.set(namespace, scope.isEmpty ? NOTHING : scope);
    if (recent.size <= MOST_RECENT) return new ScopeTable(this.settled, recent);
    const settled = new Map(this.settled);
    for (const [namespace, scope] of recent) {
      if (scope === NOTHING) settled.delete(namespace);
      else settled.set(namespace, scope);
    }
    return new ScopeTable(settled, new Map());
  }
}
