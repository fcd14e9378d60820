import clsx from 'clsx';
import { ChevronsUpDown } from 'lucide-react';
import type { ComponentProps } from 'react';

export function Select({ className, ...props }: ComponentProps<'select'>) {
  return (
    <span className={clsx('relative block min-w-0', className)}>
      <select className="control appearance-none truncate pr-7" {...props} />
      <ChevronsUpDown className="pointer-events-none absolute top-[9px] right-2 text-muted" />
    </span>
  );
}
