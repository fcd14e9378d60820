import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { ROOT } from '../harness';

/** The Dockerfile's two stages, each as its instructions in order. */
export function readDockerfile() {
  const [, build = [], image = []] = readFileSync(join(ROOT, 'Dockerfile'), 'utf8')
    .split(/^FROM .*/m)
    .map((stage) => Array.from(stage.matchAll(/^([A-Z]+) (.*)/gm), ([, word, text = '']) => ({ word, text })));
  const inImage = (word: string) => image.find((instruction) => instruction.word === word)?.text ?? '';
  return {
    build,
    user: inImage('USER'),
    command: [...JSON.parse(inImage('ENTRYPOINT')), ...JSON.parse(inImage('CMD'))] as string[],
    env: Object.fromEntries(
      inImage('ENV')
        .split(' ')
        .map((pair) => pair.split('=')),
    ),
  };
}
