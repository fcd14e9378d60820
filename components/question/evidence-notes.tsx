import { Info } from 'lucide-react';
import type { Evidence } from '@/domain/questions/shapes';
import { Callout } from '../ui/callout';
import { Some } from '../ui/some';

export function EvidenceNotes({ evidence: { complete, notes } }: { evidence: Evidence }) {
  const list = (
    <div className="space-y-0.5">
      <Some items={notes} most={3}>
        {(note) => <p>{note}</p>}
      </Some>
    </div>
  );
  if (!complete) {
    return (
      <Callout tone="warn" title="This answer may be incomplete">
        {notes.length > 0 && list}
      </Callout>
    );
  }
  return (
    notes.length > 0 && (
      <div className="flex gap-2 text-muted [&>div]:min-w-0">
        <Info className="mt-[3px]" />
        {list}
      </div>
    )
  );
}
