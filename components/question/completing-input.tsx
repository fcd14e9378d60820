'use client';

import { type ComponentProps, type KeyboardEvent, useId, useState } from 'react';
import { completionsQuestion } from '@/domain/questions/completions';
import type { ParametersOf } from '@/domain/questions/question';
import { useAnswer } from '../api/use-answer';
import { useUrl } from '../url/use-url';

export interface Completing {
  complete: ParametersOf<typeof completionsQuestion>['field'];
  /** The value is comma-separated, and only its last word is completed. */
  list?: boolean;
  /** Offered ahead of the cluster's values. */
  fixed?: { value: string; detail: string }[];
  /** Where to look, if not in the page's cluster. */
  cluster?: string;
}

interface Props extends Completing, Omit<ComponentProps<'input'>, 'list'> {
  value: string;
  onEdit(value: string): void;
  onChoose(value: string): void;
}

/** Suggests, and never insists: RBAC allows any word, so Enter asks what was typed unless an option was picked. */
export function CompletingInput({ complete, list, fixed = [], cluster, value, onEdit, onChoose, ...input }: Props) {
  const id = useId();
  const url = useUrl();
  const [mode, setMode] = useState<'closed' | 'browsing' | 'typing'>('closed');
  const [active, setActive] = useState<string>();
  const head = list ? value.slice(0, value.lastIndexOf(',') + 1) : '';
  const q = mode === 'typing' ? value.slice(head.length).trim() : '';
  const { answer } = useAnswer(
    completionsQuestion,
    { cluster: cluster ?? url.cluster, field: complete, q, limit: '8' },
    { enabled: mode !== 'closed' },
  );
  const offered = fixed.filter((option) => option.value.startsWith(q));
  const found = (answer?.items ?? []).filter((option) => !offered.some((other) => other.value === option.value));
  const options = mode === 'closed' ? [] : [...offered, ...found];
  const index = options.findIndex((option) => option.value === active);

  function show(next: typeof mode) {
    setMode(next);
    setActive(undefined);
  }

  function choose(word: string) {
    show('closed');
    onChoose(head + word);
  }

  function onKeyDown(event: KeyboardEvent) {
    if (event.key === 'ArrowDown' || event.key === 'ArrowUp') {
      event.preventDefault();
      if (mode === 'closed') return show('browsing');
      setActive(options.at(event.key === 'ArrowDown' ? (index + 1) % options.length : Math.max(index, 0) - 1)?.value);
    } else if (event.key === 'Enter' && active !== undefined && index >= 0) {
      event.preventDefault();
      choose(active);
    } else if (event.key === 'Enter' || event.key === 'Escape') show('closed');
  }

  return (
    <div className="relative">
      <input
        {...input}
        role="combobox"
        aria-autocomplete="list"
        aria-expanded={options.length > 0}
        aria-controls={id}
        aria-activedescendant={index >= 0 ? `${id}-${index}` : undefined}
        value={value}
        onChange={({ target }) => {
          show('typing');
          onEdit(target.value);
        }}
        onClick={() => show('browsing')}
        onBlur={() => show('closed')}
        onKeyDown={onKeyDown}
      />
      <div
        id={id}
        role="listbox"
        aria-label="Suggestions"
        hidden={options.length === 0}
        className="card absolute top-9 left-0 z-10 min-w-full p-1 shadow-float max-sm:w-full sm:w-max sm:max-w-md"
      >
        {options.map((option, place) => (
          <div
            key={option.value}
            id={`${id}-${place}`}
            role="option"
            tabIndex={-1}
            aria-selected={place === index}
            onMouseDown={(event) => {
              // The input keeps the focus.
              event.preventDefault();
              choose(option.value);
            }}
            className="flex cursor-pointer flex-wrap items-baseline justify-between gap-x-5 rounded px-1.5 py-1 hover:bg-subtle aria-selected:bg-accent-soft"
          >
            <span className="name">{option.value}</span>
            <span className="text-muted text-xs">{option.detail}</span>
          </div>
        ))}
      </div>
    </div>
  );
}
