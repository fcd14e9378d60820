import clsx from 'clsx';
import type { ComponentProps } from 'react';

const VARIANTS = {
  primary: 'bg-accent text-on-accent hover:opacity-90',
  secondary: 'border border-edge bg-surface hover:bg-subtle',
  ghost: 'text-muted hover:bg-subtle hover:text-ink',
};

interface Look {
  variant?: keyof typeof VARIANTS;
  small?: boolean;
}

/** For a link that looks like a button. */
export const buttonClass = ({ variant = 'secondary', small }: Look = {}) =>
  clsx(
    'inline-flex shrink-0 items-center justify-center gap-1.5 whitespace-nowrap rounded-md font-medium transition-colors disabled:opacity-50',
    small ? 'h-7 px-2 text-xs' : 'h-8 px-3',
    VARIANTS[variant],
  );

export function Button({ variant, small, className, ...props }: Look & ComponentProps<'button'>) {
  return <button type="button" className={clsx(buttonClass({ variant, small }), className)} {...props} />;
}
