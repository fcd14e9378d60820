import { canQuestion } from './can';
import { changesQuestion } from './changes';
import { checkQuestion } from './check';
import { clustersQuestion } from './clusters';
import { compareQuestion } from './compare';
import { completionsQuestion } from './completions';
import { explainQuestion, refusalsQuestion } from './explain';
import { graphQuestion } from './graph';
import { loopsQuestion } from './loops';
import { matrixQuestion } from './matrix';
import { objectQuestion } from './object';
import { objectsQuestion } from './objects';
import { overviewQuestion } from './overview';
import { risksQuestion } from './risks';
import { subjectQuestion } from './subject';
import { usageQuestion } from './usage';
import { whoCanQuestion } from './who-can';

/** Every question, in the order that --help lists them. */
export const QUESTIONS = [
  whoCanQuestion,
  canQuestion,
  subjectQuestion,
  explainQuestion,
  refusalsQuestion,
  compareQuestion,
  checkQuestion,
  changesQuestion,
  loopsQuestion,
  objectQuestion,
  objectsQuestion,
  risksQuestion,
  usageQuestion,
  matrixQuestion,
  graphQuestion,
  overviewQuestion,
  clustersQuestion,
  completionsQuestion,
] as const;
