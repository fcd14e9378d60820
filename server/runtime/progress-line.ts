import { describeAmounts, type ImportProgress } from '@/domain/intake/report';

const CLEAR_LINE = '\r\u001B[K';

/** One line on standard error that rewrites itself. It prints nothing into a pipe or a file. `total` may be NaN. */
export function progressLine(total: number) {
  const { stderr } = process;
  const write = (text: string) => stderr.isTTY && stderr.write(CLEAR_LINE + text.slice(0, (stderr.columns || 80) - 1));
  return {
    show({ bytes, objects, auditEvents }: ImportProgress) {
      const amount = total > 0 ? `${Math.floor((bytes / total) * 100)}%` : `${(bytes / 1e6).toFixed(1)} MB`;
      write(`Reading: ${amount}, ${describeAmounts(objects, auditEvents)}`);
    },
    clear: () => write(''),
  };
}
