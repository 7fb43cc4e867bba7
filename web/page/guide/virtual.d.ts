declare module 'virtual:guide' {
  const sections: import('./types.ts').Section[];
  export default sections;
}
