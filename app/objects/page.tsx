export { ObjectsScreen as default } from '@/components/objects/objects-screen';

export const metadata = { title: 'Objects' };
