import clsx from 'clsx';

interface Props<Value extends string> {
  label: string;
  value: Value;
  /** Each value with its label. */
  options: Record<Value, string>;
  onChange(value: Value): void;
}

/** A choice among a few views. */
export function Segmented<Value extends string>({ label, value, options, onChange }: Props<Value>) {
  return (
    <fieldset aria-label={label} className="inline-flex max-w-full flex-wrap rounded-md bg-subtle p-0.5">
      {(Object.keys(options) as Value[]).map((option) => (
        <button
          key={option}
          type="button"
          aria-pressed={option === value}
          onClick={() => onChange(option)}
          className={clsx(
            'h-6 whitespace-nowrap rounded px-2 font-medium text-xs',
            option === value ? 'bg-surface ring-1 ring-edge' : 'text-muted hover:text-ink',
          )}
        >
          {options[option]}
        </button>
      ))}
    </fieldset>
  );
}
