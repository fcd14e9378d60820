import fc from 'fast-check';
import { expect, test } from 'vitest';
import { QUESTIONS } from './catalog';
import { parameterNames, parseQuery } from './question';
import { decodeQuery, pagePath } from './url';
import { whoCanQuestion } from './who-can';

const awkward = fc.constantFrom(...' +%&=#?/:,@"\'<>\\;\n', '%2F', '%20', '%25');
const value = fc.string({ minLength: 1, unit: fc.oneof(awkward, fc.string({ unit: 'grapheme', maxLength: 1 })) });
const decode = (path) => decodeQuery(new URL(path, 'http://rolecall.invalid').searchParams);

test.each(QUESTIONS)('any text survives a link to $name', (question) => {
  const queries = fc.dictionary(fc.constantFrom(...parameterNames(question)), value.filter(Boolean));
  fc.assert(
    fc.property(queries, (query) => {
      const path = pagePath(question, query);
      expect(path).not.toMatch(/[\s"<>#]/);
      expect(decode(path)).toEqual(query);
    }),
    { seed: 3 },
  );
});

test('one question has one readable URL', () => {
  const query = { at: '2026-12-25T03:10:00Z', name: '', resource: 'pods/log', verb: 'get,list', stray: 'x' };
  expect(pagePath(whoCanQuestion, query)).toBe('/who-can?verb=get,list&resource=pods/log&at=2026-12-25T03:10:00Z');
});

test('empty values and the page’s own parameters are no part of the question', () => {
  expect(decode('/who-can?verb=get&namespace=&embed=1&verb=get')).toEqual({ verb: 'get' });
});

test('two values for one parameter are refused', () => {
  expect(() => decode('/who-can?verb=get&verb=list')).toThrow(/^verb: given twice/);
});

test('a misspelt parameter is refused, since ignoring it would answer another question', () => {
  expect(() => parseQuery(whoCanQuestion.parameters, { verb: 'get', resource: 'pods', namspace: 'prod' })).toThrow(
    /^namspace: no such parameter/,
  );
});
