import { groupBy } from '@/domain/collections';
import { ObjectLink } from '../rbac/links';
import { Section } from '../ui/section';
import { Some } from '../ui/some';
import type { ObjectAnswer } from './marks';

const TITLES = { binding: 'Bound by', aggregates: 'Aggregates', 'aggregated-into': 'Aggregated into' };

/** A binding's role is left out: it stands with the revision that names it. */
export const RelatedObjects = ({ related }: Pick<ObjectAnswer, 'related'>) =>
  Array.from(
    groupBy(related, ({ relation }) => relation),
    ([relation, items]) =>
      relation !== 'role' && (
        <Section key={relation} title={TITLES[relation]}>
          <div className="card flex flex-col gap-1.5 p-3">
            <Some items={items} most={6}>
              {({ object }) => <ObjectLink object={object} bare={relation !== 'binding'} />}
            </Some>
          </div>
        </Section>
      ),
  );
