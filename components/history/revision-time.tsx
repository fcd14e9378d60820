import type { RevisionItem } from '@/domain/questions/change';
import { Time } from '../time/time';

/** When a change took effect, or the window in which it did. */
export const RevisionTime = ({ at, notBefore }: Pick<RevisionItem, 'at' | 'notBefore'>) =>
  notBefore ? (
    <span>
      <Time at={notBefore} />{' '}
      <span className="whitespace-nowrap">
        to <Time at={at} />
      </span>
    </span>
  ) : (
    <Time at={at} />
  );
