import { canQuestion } from './can';
import { changesQuestion } from './changes';
import { checkQuestion } from './check';
import { clustersQuestion } from './clusters';
import { compareQuestion } from './compare';
import { completionsQuestion } from './completions';
import { explainQuestion, refusalsQuestion } from './explain';
import { loopsQuestion } from './loops';
import { objectQuestion } from './object';
import { objectsQuestion } from './objects';
import { overviewQuestion } from './overview';
import { subjectQuestion } from './subject';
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
  overviewQuestion,
  clustersQuestion,
  completionsQuestion,
] as const;
