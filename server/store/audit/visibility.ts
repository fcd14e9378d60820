import { type Expression, type SqlBool, sql } from 'kysely';
import type { Sight } from '@/domain/rbac/sight';
import { isVisible } from '../revision-filter';

/** A viewer sees the requests made in a namespace whose bindings that viewer sees, from the same time on. */
export const seesRequests = (sight: Sight, time = 'at'): Expression<SqlBool> =>
  sight.audit ? isVisible(sight.kinds.RoleBinding, time) : sql`false`;
