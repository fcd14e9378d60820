import type { Risk } from '@/domain/questions/risk';
import { subjectKey } from '@/domain/rbac/subjects';
import { Some } from '../ui/some';
import { AppLink } from '../url/app-link';
import { SeverityBadge } from './severity-badge';

/** The risks that one change opened. Each leads to the findings as they stood just after it. */
export const RiskFlags = ({ risks, at, cluster }: { risks: readonly Risk[]; at: string; cluster: string }) => (
  <Some items={risks} most={2}>
    {({ severity, summary, type, subject }) => (
      <p className="flex gap-2">
        <SeverityBadge severity={severity} suffix=" risk" />
        <AppLink
          href="/risks"
          query={{ cluster, type, subject: subject && subjectKey(subject), at }}
          className="min-w-0 hover:text-accent hover:underline"
        >
          {summary}
        </AppLink>
      </p>
    )}
  </Some>
);
