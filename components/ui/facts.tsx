import { Fragment, type ReactNode } from 'react';

/** Labelled values. One without a value is left out. */
export const Facts = ({ facts }: { facts: Record<string, ReactNode> }) => (
  <dl className="grid grid-cols-[auto_minmax(0,1fr)] gap-x-4 gap-y-1.5">
    {Object.entries(facts).map(
      ([label, value]) =>
        value && (
          <Fragment key={label}>
            <dt className="text-muted text-xs/5">{label}</dt>
            <dd>{value}</dd>
          </Fragment>
        ),
    )}
  </dl>
);
