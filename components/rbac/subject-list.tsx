import type { Subject } from '@/domain/rbac/subjects';
import { Some } from '../ui/some';
import { SubjectLink } from './links';

export const SubjectList = ({ subjects, most = 3 }: { subjects: readonly Subject[]; most?: number }) => (
  <div className="flex min-w-0 flex-wrap gap-x-3 gap-y-0.5">
    <Some items={subjects} most={most}>
      {(subject) => <SubjectLink subject={subject} />}
    </Some>
  </div>
);
