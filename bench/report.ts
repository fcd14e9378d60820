import type { Measure } from './scenario';

const figures = new Intl.NumberFormat('en', { maximumSignificantDigits: 3 });

function judged({ value, baseline, speedup }: Measure): number {
  if (!baseline) return value;
  return speedup ? baseline.value / value : value / baseline.value;
}

export function meetsTarget(measure: Measure): boolean {
  const { target } = measure;
  if (!target) return true;
  return 'atMost' in target ? judged(measure) <= target.atMost : judged(measure) >= target.atLeast;
}

function row(measure: Measure): string[] {
  const { name, unit, value, baseline, target, speedup } = measure;
  const amount = (n: number) => `${figures.format(n)} ${unit}`.trim();
  const ratio = (n: number) => `${figures.format(n)}×${speedup ? ' faster' : ''}`;
  const bound = baseline ? ratio : amount;
  return [
    name,
    amount(value),
    baseline ? `${amount(baseline.value)} (${baseline.name})` : '',
    baseline ? ratio(judged(measure)) : '',
    ...(target
      ? [
          'atMost' in target ? `≤ ${bound(target.atMost)}` : `≥ ${bound(target.atLeast)}`,
          meetsTarget(measure) ? 'pass' : 'MISS',
        ]
      : ['', '']),
  ];
}

/** Markdown, aligned so that it reads as well in a terminal. */
export function table(measures: Measure[]): string {
  const head = ['Measure', 'Rolecall', 'Baseline', 'Ratio', 'Target', 'Result'];
  const rows = measures.map(row);
  const widths = head.map((_, column) => Math.max(...[head, ...rows].map((cells) => cells[column]?.length ?? 0)));
  return [head, widths.map((width) => '-'.repeat(width)), ...rows]
    .map((cells) => `| ${cells.map((cell, column) => cell.padEnd(widths[column] ?? 0)).join(' | ')} |`)
    .join('\n');
}
