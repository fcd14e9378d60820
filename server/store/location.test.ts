import { expect, it } from 'vitest';
import { nameOfDatabase } from './location';

it.each([
  ['/data/me@home/rolecall.db', '/data/me@home/rolecall.db'],
  ['postgres://app:hunter2@db:5432/rolecall', 'postgres://db:5432/rolecall'],
  ['postgresql://app:hun/t@er#2?@db/rolecall?sslmode=require', 'postgresql://db/rolecall'],
  ['postgres://db/rolecall?password=hunter2', 'postgres://db/rolecall'],
  ['postgres://db/rolecall?password=hun@ter2', 'postgres://…'],
  ['postgres://app:hun?ter=2@db/rolecall', 'postgres://…'],
  ['jdbc:postgresql://app:hunter2@db/rolecall', 'jdbc:postgresql://db/rolecall'],
])('names %s without its password', (location, name) => {
  expect(nameOfDatabase(location)).toBe(name);
});
