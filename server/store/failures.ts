import { messageOf, Problem } from '@/domain/problem';
import { codeOf, damaged, UnusableDatabase } from './engine';
import { nameOfDatabase } from './location';

/** SQLite's codes, then PostgreSQL's for corrupt data, a corrupt index and a missing table. */
const DAMAGE = /^(SQLITE_(CORRUPT|NOTADB)|XX00[12]|42P01)/;
/** SQLite's, then PostgreSQL's for a lack of resources, a lock held too long and a read-only standby. */
const OUTAGE = /^(SQLITE_(FULL|IOERR|BUSY|READONLY|CANTOPEN)|53\w{3}$|55P03|25006)/;

/** The connection to a database server could not be made, or broke. */
export class Disconnection extends Error {
  constructor(cause: unknown) {
    // A refusal on each of a host's addresses is an AggregateError, which has no message of its own.
    super(messageOf(cause instanceof AggregateError ? cause.errors[0] : cause));
  }
}

const isDamage = (error: unknown) => DAMAGE.test(codeOf(error)) || messageOf(error).startsWith('no such table');

export function cannotOpen(location: string, error: unknown, remedy: string): Problem {
  const known = isDamage(error) ? damaged(messageOf(error)) : error;
  const detail = known instanceof UnusableDatabase ? known.message : `${messageOf(error)}. ${remedy}`;
  return new Problem(500, 'Database unusable', `Cannot use the database ${nameOfDatabase(location)}: ${detail}`);
}

/** For a failure of the open database, as opposed to a fault of Rolecall's own. */
export function databaseProblem(error: unknown): Problem | undefined {
  const known = isDamage(error) ? damaged(messageOf(error)) : error;
  if (known instanceof UnusableDatabase)
    return new Problem(500, 'Database unusable', `Cannot use the database: ${known.message}`);
  if (!(error instanceof Disconnection) && !OUTAGE.test(codeOf(error))) return undefined;
  const detail = `Cannot use the database: ${messageOf(error)}. Check its disk space and connection.`;
  return new Problem(503, 'Database unavailable', detail);
}
