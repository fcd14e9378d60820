import { groupSubject } from '@/domain/rbac/subjects';
import { SubjectList } from './subject-list';

export const CountedGroups = ({ groups }: { groups: readonly string[] }) => (
  <SubjectList subjects={groups.map(groupSubject)} most={8} />
);
