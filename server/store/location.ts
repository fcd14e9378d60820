import { existsSync } from 'node:fs';
import { Problem } from '@/domain/problem';

export const isPostgres = (location: string) => /^postgres(ql)?:\/\//i.test(location);

/** What `--db` names, fit for a message: a URL loses its credentials and its query, which can hold a password too. */
export function nameOfDatabase(location: string): string {
  const [, scheme, rest = ''] = /^([a-z][\w+.:-]*:\/\/)(.*)$/is.exec(location) ?? [];
  if (!scheme) return location;
  const query = rest.search(/[?&]\w+=/);
  // An unescaped password can hold any delimiter. Where it is unclear which "@" ends it, nothing is shown.
  if (query >= 0 && rest.includes('@', query)) return `${scheme}…`;
  return scheme + rest.slice(rest.lastIndexOf('@') + 1, query < 0 ? undefined : query);
}

/** For a command that only reads, where a mistyped path must not become a new database. */
export function requireDatabase(location: string): void {
  if (location.includes('://') || existsSync(location)) return;
  throw new Problem(400, 'No database', `There is no database at ${location}. Check the path given to --db.`);
}
