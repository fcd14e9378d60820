import { canQuestion } from './can';
import { changesQuestion } from './changes';
import { clustersQuestion } from './clusters';
import { completionsQuestion } from './completions';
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
  changesQuestion,
  loopsQuestion,
  objectQuestion,
  objectsQuestion,
  overviewQuestion,
  clustersQuestion,
  completionsQuestion,
] as const;
