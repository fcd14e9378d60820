import type { UsedItem } from '@/domain/questions/usage';
import { allOf, count } from '@/domain/wording';
import { NameLink, NamespaceLink } from '../rbac/links';
import { Verbs } from '../rbac/rule';

/** One permission on one line. Its resource leads to everyone else who holds it. */
export function Used({ verb, resource, namespace, names, nameCount = 0 }: UsedItem) {
  return (
    <span className="flex min-w-0 flex-wrap items-baseline gap-x-1.5">
      <Verbs verbs={[verb]} />
      <NameLink href="/who-can" query={{ verb, resource, namespace }} title="Who can do this?">
        {resource}
      </NameLink>
      {names && <span className="text-muted text-xs">named</span>}
      {names && (
        <span className="name">
          {nameCount > 3 ? `${names[0]} and ${count(nameCount - 1, 'other')}` : allOf(names)}
        </span>
      )}
      {namespace && <span className="text-muted text-xs">in</span>}
      {!resource.startsWith('/') && <NamespaceLink namespace={namespace} />}
    </span>
  );
}
