'use client';

import clsx from 'clsx';
import { type ReactNode, useLayoutEffect, useRef } from 'react';

interface Props {
  label: string;
  className?: string;
  onClose(): void;
  children: ReactNode;
}

/** A modal that is open for as long as it is rendered. */
export function Dialog({ label, className, onClose, children }: Props) {
  const ref = useRef<HTMLDialogElement>(null);
  useLayoutEffect(() => {
    ref.current?.showModal();
    ref.current?.querySelector('input')?.focus();
  }, []);
  return (
    // biome-ignore lint/a11y/useKeyWithClickEvents: the click is on the backdrop, and Escape does the same.
    <dialog
      ref={ref}
      aria-label={label}
      onClose={onClose}
      onClick={({ target, currentTarget }) => target === currentTarget && currentTarget.close()}
      className={clsx('bg-surface text-ink shadow-float backdrop:bg-[rgb(0_0_0/0.35)]', className)}
    >
      {children}
    </dialog>
  );
}
