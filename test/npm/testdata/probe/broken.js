throw new Error("this set never loads");
