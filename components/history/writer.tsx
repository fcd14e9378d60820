import type { RevisionItem } from '@/domain/questions/change';
import { ManagerLink, UserLink } from '../rbac/links';
import { Badge } from '../ui/badge';

const DOUBTS = {
  probable: 'Matched to an audit event by object and time.',
  ambiguous: 'More than one audit event could be this write.',
};

/** Who wrote a revision: the authenticated user where an audit log tells, and the field manager. */
export function Writer({ actor, manager, detailed }: Pick<RevisionItem, 'actor' | 'manager'> & { detailed?: boolean }) {
  if (!actor) return manager ? <ManagerLink manager={manager} /> : <span className="text-muted">unknown writer</span>;
  const { user, impersonated, confidence, userAgent, sourceIPs = [] } = actor;
  const client = [userAgent, sourceIPs.length > 0 && `from ${sourceIPs.join(', ')}`].filter(Boolean).join(' ');
  return (
    <div className="min-w-0" title={client || undefined}>
      <div className="flex flex-wrap gap-x-1.5">
        <UserLink user={user} />
        {impersonated && (
          <span className="min-w-0">
            <span className="text-muted text-xs">as </span>
            <UserLink user={impersonated} />
          </span>
        )}
        {confidence === 'exact' ? (
          detailed && <Badge title="The audit event names this very revision.">exact</Badge>
        ) : (
          <Badge tone={confidence === 'ambiguous' ? 'warn' : 'neutral'} title={DOUBTS[confidence]}>
            {confidence}
          </Badge>
        )}
      </div>
      {manager && (
        <div className="text-muted text-xs/5">
          with <ManagerLink manager={manager} />
        </div>
      )}
      {detailed && client && <div className="name text-muted text-xs/5">{client}</div>}
    </div>
  );
}
