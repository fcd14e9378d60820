export { ObjectScreen as default } from '@/components/object/object-screen';

export const metadata = { title: 'Object' };
