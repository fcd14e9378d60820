import { ALL_KINDS } from '@/domain/rbac/kinds';
import { SelectField } from './fields';

const OPTIONS = {
  'RoleBinding,ClusterRoleBinding': 'All bindings',
  'Role,ClusterRole': 'All roles',
  ...Object.fromEntries(ALL_KINDS.map((kind) => [kind, kind])),
};

/** `usual` says what the question lists when no kind is chosen. */
export const KindFilter = ({ usual }: { usual: string }) => (
  <SelectField name="kind" label="Kind" options={{ '': usual, ...OPTIONS }} />
);
