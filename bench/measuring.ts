import { readFileSync } from 'node:fs';
import { output } from '@/e2e/harness';

export function percentile(samples: readonly number[], percent: number): number {
  const sorted = samples.toSorted((a, b) => a - b);
  return sorted[Math.max(0, Math.ceil((percent / 100) * sorted.length) - 1)] ?? Number.NaN;
}

export const median = (samples: readonly number[]) => percentile(samples, 50);

/** Wall time in milliseconds. */
export async function timed(work: () => unknown): Promise<number> {
  const start = performance.now();
  await work();
  return performance.now() - start;
}

/** The wall times of `runs` runs, one after another. */
export async function timeEach(runs: number, work: (run: number) => unknown): Promise<number[]> {
  const times: number[] = [];
  for (let run = 0; run < runs; run++) times.push(await timed(() => work(run)));
  return times;
}

async function residentFigureMb(pid: number, field: 'VmHWM' | 'VmRSS'): Promise<number> {
  const kibibytes =
    process.platform === 'linux'
      ? new RegExp(`^${field}:\\s*(\\d+)`, 'm').exec(readFileSync(`/proc/${pid}/status`, 'utf8'))?.[1]
      : await output('ps', ['-o', 'rss=', '-p', String(pid)]);
  return (Number(kibibytes) * 1024) / 1e6;
}

export const residentMb = (pid: number) => residentFigureMb(pid, 'VmRSS');

/** The most memory that a running process has held, in MB. Only Linux keeps the peak; elsewhere this is the present. */
export const peakResidentMb = (pid: number) => residentFigureMb(pid, 'VmHWM');
