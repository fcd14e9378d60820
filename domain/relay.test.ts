import { expect, test } from 'vitest';
import { mayRelay, pickHeaders, REQUEST_HEADERS } from './relay';

test.each([
  ['GET', '/api/v1/who-can?verb=get&resource=pods/log&name=a%20b'],
  ['GET', '/api/v1/watch'],
  ['POST', '/api/v1/explain'],
])('relays %s %s', (method, path) => {
  expect(mayRelay({ method, path })).toBe(true);
});

test.each([
  ['GET', '/api/kubernetes/api/v1/secrets'],
  ['GET', '/api/v1/../../kubernetes/api/v1/secrets'],
  ['GET', '/api/v1/%2e%2e/%2e%2e/secrets'],
  ['GET', '/api/v1/a\\..\\..'],
  ['GET', '/api/v1/changes\n'],
  ['GET', '//other.example/api/v1/changes'],
  ['GET', 'https://other.example/api/v1/changes'],
  ['GET', '/metrics'],
  ['GET', ['/api/v1/changes']],
  ['POST', '/api/v1/audit'],
  ['POST', '/api/v1/session?cluster=a'],
  ['DELETE', '/api/v1/changes'],
])('refuses %s %j', (method, path) => {
  expect(mayRelay({ method, path })).toBe(false);
});

test('drops the headers that would choose an identity', () => {
  const headers = new Headers({ Accept: 'text/csv', Authorization: 'Bearer x', 'Impersonate-User': 'admin' });
  expect(pickHeaders(headers, REQUEST_HEADERS)).toEqual({ accept: 'text/csv' });
});
