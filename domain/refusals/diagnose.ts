import { explainAdmission } from './admission';
import type { Case, Explanation, Past } from './case';
import { explainDenial } from './denial';
import { explainEscalation } from './escalation';

/** Why a request was refused, and what would let it pass. Without `past`, as far as the error itself tells. */
export function diagnose(known: Case, past?: Past): Explanation {
  if (known.refusal.type === 'escalation') return explainEscalation(known, past);
  if (known.refusal.type === 'denied' && known.subject) return explainDenial(known, known.subject, past);
  return explainAdmission(known, past);
}
