import type { Act } from '../activity';

/** Irregular writes that are further apart than this belong to separate occasions, such as deployments. */
export const LONGEST_PAUSE = 3_600_000;
const TOLERANCE = 0.1;
/** One restart of an operator should not cost it its period. */
const SHARE_WITHIN_TOLERANCE = 0.9;

/** How many rounds make a loop. Clockwork or a contest is telling sooner than mere repetition, and a person later. */
export const FEWEST_ROUNDS = 4;
const ROUNDS = { program: { telling: FEWEST_ROUNDS, plain: 6 }, person: { telling: 6, plain: 12 } };

export const median = (values: readonly number[]) => values.toSorted((a, b) => a - b)[values.length >> 1];

export const pausesOf = (acts: readonly Act[]) => acts.slice(1).map(({ at }, index) => at - (acts[index]?.at ?? at));

/** The typical pause, if nearly all pauses are close to it. The median of a bursty writer is no period. */
export function periodOf(pauses: readonly number[]): number | undefined {
  const typical = median(pauses);
  if (!typical || pauses.length < FEWEST_ROUNDS - 1) return undefined;
  const close = pauses.filter((pause) => Math.abs(pause - typical) <= typical * TOLERANCE);
  return close.length >= pauses.length * SHARE_WITHIN_TOLERANCE ? typical : undefined;
}

const isByHand = ({ user, manager = '' }: Act) =>
  !user?.startsWith('system:serviceaccount:') && /^(kubectl|oc|Mozilla|k9s)($|[-.])/.test(manager);

/** The stretches of one writer's acts on one object that go on long enough to be a loop. */
export function runsOf(acts: readonly Act[], { contested = false } = {}): Act[][] {
  const isLoop = (run: readonly Act[]) => {
    const rounds = run.every(isByHand) ? ROUNDS.person : ROUNDS.program;
    return run.length >= (contested || periodOf(pausesOf(run)) ? rounds.telling : rounds.plain);
  };
  if (periodOf(pausesOf(acts))) return isLoop(acts) ? [[...acts]] : [];
  const runs: Act[][] = [];
  for (const [index, act] of acts.entries()) {
    if (act.at - (acts[index - 1]?.at ?? -Infinity) > LONGEST_PAUSE) runs.push([]);
    runs.at(-1)?.push(act);
  }
  return runs.filter(isLoop);
}
