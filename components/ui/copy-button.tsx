'use client';

import { Check, Copy, X } from 'lucide-react';
import { useEffect, useState } from 'react';
import { Button } from './button';

export function CopyButton({ text, label }: { text: string; label: string }) {
  const [outcome, setOutcome] = useState<'Copied' | 'Blocked by the browser'>();
  useEffect(() => {
    const timer = outcome && setTimeout(() => setOutcome(undefined), 2000);
    return () => clearTimeout(timer);
  }, [outcome]);

  async function copy() {
    try {
      await navigator.clipboard.writeText(text);
      setOutcome('Copied');
    } catch {
      setOutcome('Blocked by the browser');
    }
  }

  return (
    <Button small variant="ghost" aria-label={label} onClick={copy}>
      {outcome ? outcome === 'Copied' ? <Check /> : <X /> : <Copy />}
      <span aria-live="polite">{outcome ?? 'Copy'}</span>
    </Button>
  );
}
