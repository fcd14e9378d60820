export { LoopsScreen as default } from '@/components/loops/loops-screen';

export const metadata = { title: 'Loops' };
